"""The broker that wakes workers where there is no Redis."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from jobs.messages import wake
from tercet.celery import app


@pytest.fixture
def connect(tmp_path):
    return lambda: app.connection_for_write(transport_options={"folder": str(tmp_path)})


def send(connection, job_id):
    wake.apply_async((job_id,), queue="labels", connection=connection)


def received(connection):
    message = connection.default_channel.basic_get("labels", no_ack=True)
    return message and (message.delivery_info["routing_key"], *message.decode()[0])


def test_a_reader_never_meets_half_a_message(connect):
    def send_many():
        with connect() as connection:
            for job_id in range(300):
                send(connection, job_id)

    with connect() as connection, ThreadPoolExecutor() as threads:
        sending = threads.submit(send_many)
        while not sending.done():
            received(connection)
        sending.result()
        send(connection, 300)

        assert received(connection) == ("labels", 300)
        assert received(connection) is None


def test_a_message_that_a_power_cut_emptied_is_passed_over(connect, tmp_path):
    with connect() as connection:
        send(connection, 1)
        for file in tmp_path.iterdir():
            file.write_text("")

        assert received(connection) is None
        send(connection, 2)
        assert received(connection) == ("labels", 2)


def test_messages_do_not_pile_up_while_no_worker_runs(connect, tmp_path):
    with connect() as connection:
        for job_id in range(5):
            send(connection, job_id)

    assert len(list(tmp_path.iterdir())) == 1
