/** The title of the Alert that asks whether a link may connect. Only the person at the phone answers it. */
export const CONSENT_TITLE = "Connect to appduct?";
