"""Progress, interruption and threads."""

import io
import signal
import threading
import time

import pytest

import gpu_sweep

# Hours of work on any machine: these tests end only if the run can be stopped.
ENDLESS = {"drift": "-x", "alpha": 0.1, "chains": 1e9, "burn_in": 100, "steps": 1e7}


class EnoughError(Exception):
    pass


def test_progress_is_reported_and_its_exception_stops_the_run():
    seen = []

    def watch(progress):
        seen.append(progress)
        if progress.steps_per_second > 0:
            raise EnoughError

    with pytest.raises(EnoughError):
        gpu_sweep.run(**ENDLESS, progress=watch)
    assert seen[-1].alpha == 0.1
    assert 0 <= seen[0].fraction <= seen[-1].fraction < 1


def test_ctrl_c_stops_the_run_once_the_bar_shows(monkeypatch):
    shown = threading.Event()

    class Terminal(io.StringIO):
        def write(self, text):
            if "alpha 0.1" in text:
                shown.set()

    def press_ctrl_c():
        shown.wait(timeout=120)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("sys.stderr", Terminal())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a CI job may ignore it
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        gpu_sweep.run(**ENDLESS)
    signal.signal(signal.SIGINT, previous)
    assert shown.is_set()


def test_other_threads_run_between_progress_calls():
    ticks, counts, done = [], [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(0.001)

    def watch(_):
        counts.append(len(ticks))
        if len(counts) == 6:
            raise EnoughError

    thread = threading.Thread(target=tick)
    thread.start()
    try:
        with pytest.raises(EnoughError):
            gpu_sweep.run(**ENDLESS, progress=watch)
    finally:
        done.set()
        thread.join()
    # With the GIL held, the other thread would get at most a turn at each call.
    assert counts[-1] - counts[0] > 2 * len(counts)


def test_the_cpu_is_usable_and_a_missing_gpu_is_an_error(small):
    assert any(d.usable and d.backend.name == "cpu" for d in gpu_sweep.devices())
    with pytest.raises((gpu_sweep.RunError, gpu_sweep.InputError)):
        gpu_sweep.run(**small, backend="cuda", devices=[999])
