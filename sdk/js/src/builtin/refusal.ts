/** An error whose message is the whole answer: it is no fault of the app's, so a stack would say nothing. */
export function refusal(message: string): Error {
  return Object.assign(new Error(message), { isRefusal: true });
}
