// Stands in for the native side of React Native's renderer: a tree of views, laid out as one column of rows.
const ROW = 40;
const WIDTH = 400;
const VIEWPORT = 400;

const isScroller = (node) => node.name.endsWith("ScrollView");

/** `report` hears of what a person would see the native side do. `emit` sends a device event. */
module.exports = function fabric(report, emit) {
  let sendToReact;
  let focused;
  const send = (view, type, event = {}) => setTimeout(() => sendToReact(view.handle, type, event));
  // A node is one version of a view, and never changes once it is on the screen.
  const clone = (node, props, children) => ({ ...node, props: { ...node.props, ...props }, children: [...children] });

  /** `y` is within its parent, and `top` within the whole column. */
  function layOut(node, y, top) {
    const { view, props } = node;
    let content = 0;
    if (node.name !== "RCTText") for (const child of node.children) content += layOut(child, content, top + content);
    const natural = isScroller(node) ? VIEWPORT : /Text|Switch/.test(node.name) ? ROW : content;
    const height = props.display === "none" ? 0 : typeof props.height === "number" ? props.height : natural;
    if (props.onLayout && (view.y !== y || view.height !== height)) {
      send(view, "topLayout", { layout: { x: 0, y, width: WIDTH, height } });
    }
    Object.assign(view, { y, top, height, content: Math.max(content, height) });
    return props.position === "absolute" ? 0 : height;
  }

  const commands = {
    focus(view) {
      if (focused === view) return;
      if (focused) commands.blur(focused);
      send((focused = view), "topFocus");
      emit("keyboardDidShow", { endCoordinates: { height: 300 } });
    },
    blur(view) {
      if (focused !== view) return;
      focused = undefined;
      send(view, "topBlur");
      emit("keyboardDidHide", {});
    },
    setTextAndSelection(view, eventCount, text) {
      // The user has typed nothing, so any other count is one that iOS would ignore.
      if (eventCount === 0 && text !== null) report(`field shows ${JSON.stringify(text)}`);
    },
    scrollTo(view, x, y) {
      view.offset = Math.max(0, Math.min(y, view.content - view.height));
      send(view, "topScroll", {
        contentOffset: { x: 0, y: view.offset },
        contentSize: { width: WIDTH, height: view.content },
        layoutMeasurement: { width: WIDTH, height: view.height },
      });
    },
    scrollToEnd: (view) => commands.scrollTo(view, 0, Infinity),
  };

  const geometry = {
    measure: ({ view }, done) => done(0, view.y, WIDTH, view.height, 0, view.top),
    measureInWindow: ({ view }, done) => done(0, view.top, WIDTH, view.height),
    measureLayout: ({ view }, around, _, done) => done(0, view.top - around.view.top, WIDTH, view.height),
    getBoundingClientRect: ({ view }) => [0, view.top, WIDTH, view.height],
  };

  return {
    uiManager: {
      ...geometry,
      registerEventHandler: (handler) => (sendToReact = handler),
      createNode: (tag, name, rootTag, props, handle) => ({
        name,
        props: { ...props },
        children: [],
        view: { handle, offset: 0 },
      }),
      cloneNodeWithNewProps: (node, props) => clone(node, props, node.children),
      cloneNodeWithNewChildren: (node, children = []) => clone(node, {}, children),
      cloneNodeWithNewChildrenAndProps: (node, props) => clone(node, props, []),
      createChildSet: () => [],
      appendChild: (parent, child) => parent.children.push(child),
      appendChildToSet: (set, child) => set.push(child),
      completeRoot: (rootTag, set) => set.forEach((node) => layOut(node, 0, 0)),
      dispatchCommand: ({ view }, name, args) => commands[name]?.(view, ...args),
      setIsJSResponder() {},
      setNativeProps() {},
    },
    dom: {
      ...geometry,
      getInnerSize: ({ view }) => [WIDTH, view.height],
      getScrollSize: ({ view }) => [WIDTH, view.content],
      getScrollPosition: ({ view }) => [0, view.offset],
    },
  };
};
