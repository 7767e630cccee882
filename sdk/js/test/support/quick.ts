/** CI sets QUICK, which leaves out the slowest combinations and most repeats. */
export const isQuick = Boolean(process.env.QUICK);
