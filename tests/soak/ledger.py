"""What one reader made of one app's events, each of which carries the app's own number."""


class Ledger:
    def __init__(self, refused):
        """`refused` holds the numbers that the SDK did not take."""
        self._refused = refused
        self.numbers = {}
        self.seq = self.number = self.gaps = self.missed = self._dropped = 0
        self._warned_after = -1
        self.disorders, self.silent_gaps = [], []

    def tell(self, cursor, dropped, interrupted_after):
        """Notices count only if they come before the event that follows the gap, or with it."""
        if dropped:
            self._dropped += dropped
            self._warned_after = max(self._warned_after, cursor)
        if interrupted_after is not None:
            self._warned_after = max(self._warned_after, interrupted_after)

    def see(self, seq, number):
        step = f"seq {self.seq} to {seq}, number {self.number} to {number}"
        if seq <= self.seq or number <= self.number:
            self.disorders.append(step)
        missed = sum(between not in self._refused for between in range(self.number + 1, number))
        self.gaps += missed > 0
        self.missed += missed
        if (missed and self._warned_after < self.seq) or seq - self.seq - 1 > self._dropped:
            self.silent_gaps.append(step)
        self.numbers[seq] = number
        self.seq, self.number, self._dropped = seq, number, 0
