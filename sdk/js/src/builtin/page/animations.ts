export const LONGEST_ANIMATION_MS = 600;
const MOVES_CONTENT = /opacity|transform|translate|scale|height|visibility/;

/** The animations that bring content in or out. A ripple has no text, and a colour changes nothing in an outline. */
export function transitions(): Animation[] {
  return document.getAnimations().filter((animation) => {
    const effect = animation.effect as KeyframeEffect;
    const { target, pseudoElement } = effect;
    if (animation.playState !== "running" || pseudoElement || !target?.textContent?.trim()) return false;
    const { transitionProperty = "opacity" } = animation as Partial<CSSTransition>;
    const endsSoon = Number(effect.getComputedTiming().endTime) <= LONGEST_ANIMATION_MS;
    return endsSoon && MOVES_CONTENT.test(transitionProperty) && !target.matches("label, legend");
  });
}

/** In a hidden tab no animation is heard to end, so a dialog that fades out would stay. Says whether any ran. */
export function finishIfUnseen(): boolean {
  const running = document.hidden ? transitions() : [];
  for (const animation of running) {
    const { target } = animation.effect as KeyframeEffect;
    const { animationName, transitionProperty: propertyName } = animation as Partial<CSSAnimation & CSSTransition>;
    animation.finish();
    if (animationName) target?.dispatchEvent(new AnimationEvent("animationend", { animationName, bubbles: true }));
    else if (propertyName) target?.dispatchEvent(new TransitionEvent("transitionend", { propertyName, bubbles: true }));
    else animation.dispatchEvent(new AnimationPlaybackEvent("finish"));
  }
  return running.length > 0;
}
