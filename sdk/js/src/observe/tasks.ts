/** A message is the one kind of task that a hidden tab does not put off. */
export function createTaskQueue(): (run: () => void) => void {
  const waiting: (() => void)[] = [];
  let channel: MessageChannel | undefined;
  return (run) => {
    channel ??= new MessageChannel();
    channel.port1.onmessage ??= () => waiting.shift()?.();
    waiting.push(run);
    channel.port2.postMessage(undefined);
  };
}
