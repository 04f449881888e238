class Jury:
    def hear(self, trial, logprob): return None
    def hear_decline(self, reason, logprob): return False
    def reason(self): return ""
