"""Runs a Celery worker against the broker at AMQP_URL: main.py classic|quorum."""

import contextlib
import os
import subprocess
import sys
import time
import uuid

from amqp.exceptions import NotFound

# The worker inherits these.
os.environ.update(TASK_QUEUE=f"celery-{uuid.uuid4()}", TASK_QUEUE_TYPE=sys.argv[1])

from tasks import NAME, add, app, flaky, journal, note, work

PATIENCE_SECONDS = 60


def check(want, got):
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


@contextlib.contextmanager
def worker():
    command = "celery --quiet --app tasks worker --concurrency 1 --without-mingle --without-gossip"
    with subprocess.Popen([sys.executable, "-m", *command.split()], cwd=sys.path[0]) as process:
        try:
            yield
        finally:
            process.terminate()


def has_delay_levels(connection):
    try:
        connection.channel().exchange_declare("celery_delayed_delivery", "topic", passive=True)
    except NotFound:
        return False
    return True


@contextlib.contextmanager
def topology(connection):
    """Declares the queues, and afterwards deletes all that the run added to the broker."""
    channel = connection.channel()
    # The delay levels have fixed names. If they are there, they are another application's.
    shared = [] if has_delay_levels(connection) else [f"celery_delayed_{n}" for n in [*range(28), "delivery"]]
    work(channel).declare()
    journal(channel).declare()
    try:
        yield
    finally:
        for name in [NAME, journal.name, f"{NAME}.pidbox", f"{NAME}.events", *shared]:
            channel.queue_delete(name)
            channel.exchange_delete(name)


def main():
    with app.connection() as connection, topology(connection), connection.SimpleQueue(journal, no_ack=True) as notes:

        def read(count):
            return [notes.get(timeout=PATIENCE_SECONDS).payload for _ in range(count)]

        # These wait in the queue until the worker starts.
        for text, priority in ("low", 1), ("also low", 1), ("high", 9):
            note.apply_async([text], priority=priority)

        with worker():
            check(["high", "low", "also low"], read(3))
            print("ok priorities")

            check(5, add.delay(2, 3).get(timeout=PATIENCE_SECONDS))
            print("ok result")

            # More tasks wait than the worker's prefetch allows, yet they do not hold up the next.
            start = time.monotonic()
            for _ in range(3):
                note.apply_async(["later"], countdown=4)
            note.delay("now")
            check(["now", "later", "later", "later"], read(4))
            check(True, time.monotonic() - start >= 3)
            print("ok countdown")

            flaky.delay()
            check(["attempt 0", "attempt 1", "attempt 2"], read(3))
            print("ok retry")


if __name__ == "__main__":
    main()
