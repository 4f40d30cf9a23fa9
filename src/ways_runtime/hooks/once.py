"""Answer one call and exit: the client's way round a resident that is off, gone or stuck."""

import os
import signal
import sys
import time

from ways_runtime.hooks.answer import Answerer
from ways_runtime.hooks.call import Call

if __name__ == "__main__":
    call = Call.decode(sys.stdin.buffer.read())
    signal.setitimer(signal.ITIMER_REAL, max(call.deadline - time.time(), 0.01))
    sys.stdout.buffer.write(Answerer().answer(call))
    sys.stdout.flush()
    # Unloading the encoders in good order would only keep the user waiting.
    os._exit(0)
