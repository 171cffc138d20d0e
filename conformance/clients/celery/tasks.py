"""A Celery application on the queue TASK_QUEUE, of the type TASK_QUEUE_TYPE."""

import os

from celery import Celery
from kombu import Exchange, Queue

NAME = os.environ["TASK_QUEUE"]
ARGUMENTS = {
    "classic": {"x-max-priority": 9},
    "quorum": {"x-queue-type": "quorum"},
}[os.environ["TASK_QUEUE_TYPE"]]

# With quorum queues Celery delays tasks inside the broker, which takes a topic exchange.
work = Queue(NAME, Exchange(NAME, type="topic"), routing_key=NAME, queue_arguments=ARGUMENTS)
# Tasks say here that they ran. Results would not show the order.
journal = Queue(f"{NAME}.journal", routing_key=f"{NAME}.journal")

app = Celery("tasks", broker=os.environ["AMQP_URL"], backend="rpc://")
app.conf.update(
    broker_transport_options={"confirm_publish": True},
    control_exchange=NAME,
    event_exchange=f"{NAME}.events",
    task_queues=[work],
    task_default_queue=NAME,
    task_default_exchange=NAME,
    task_default_exchange_type="topic",
    task_default_routing_key=NAME,
    task_acks_late=True,
    worker_prefetch_multiplier=1,
)


@app.task
def add(a, b):
    return a + b


@app.task(ignore_result=True)
def note(text):
    with app.producer_or_acquire() as producer:
        producer.publish(text, exchange="", routing_key=journal.name)


@app.task(bind=True, ignore_result=True)
def flaky(self):
    note(f"attempt {self.request.retries}")
    if self.request.retries < 2:
        raise self.retry(countdown=1)
