"""A script or a child that ends has its tasks finished, or says so and fails."""

import signal
import subprocess
import sys

import pytest
from oracle import finish_script, run_script, start_script

# `first` runs until the test closes its input.
TWO_TASKS = """
    import sys, threading
    x, running = xp.zeros(4), threading.Event()
    def first(view):
        running.set()
        sys.stdin.read()
        print("first ended")
    quiesce.task(first, quiesce.update(x))
    quiesce.task(lambda view: print("second ran"), quiesce.update(x), name="second")
    running.wait()
"""


def read_until(stream, text):
    assert any(text in line for line in stream), f"{text!r} was never printed"


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("sys.exit(3)", 3), ("1 / 0", 1)])
def test_a_running_task_is_waited_for_with_reports(ending, status, tmp_path):
    process = start_script(tmp_path, f"{TWO_TASKS}    {ending}", QUIESCE_STALL="0.05")
    for _ in range(3):
        read_until(process.stderr, 'Running: task "first" (')
    result = finish_script(process)
    assert (result.returncode, result.stdout) == (status, "first ended\nsecond ran\n")


def test_ctrl_c_during_exit_lets_the_running_task_end_and_fails(tmp_path):
    marker = "import waits; waits.once_waiting(lambda: print('in exit', file=sys.stderr))"
    process = start_script(tmp_path, f"{TWO_TASKS}    {marker}")
    read_until(process.stderr, "in exit")
    process.send_signal(signal.SIGINT)
    read_until(process.stderr, "KeyboardInterrupt cancels")
    result = finish_script(process)
    assert (result.returncode, result.stdout) == (130, "first ended\n")


def test_a_script_that_ctrl_c_ends_calls_off_its_pending_work(tmp_path):
    process = start_script(tmp_path, f"{TWO_TASKS}    raise KeyboardInterrupt")
    read_until(process.stderr, "KeyboardInterrupt cancels")
    result = finish_script(process)
    assert (result.returncode, result.stdout) == (-signal.SIGINT, "first ended\n")


def test_a_second_ctrl_c_abandons_the_running_task(tmp_path):
    script = """\
        import threading
        quiesce.task(threading.Event().wait, name="forever")
    """
    process = start_script(tmp_path, script, QUIESCE_STALL="1")
    read_until(process.stderr, "exit has waited")
    process.send_signal(signal.SIGINT)
    read_until(process.stderr, "KeyboardInterrupt cancels")
    process.send_signal(signal.SIGINT)
    read_until(process.stderr, "abandons")
    read_until(process.stderr, "script.py:3")
    assert finish_script(process).returncode == 130


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_a_child_of_multiprocessing_finishes_its_tasks(method, tmp_path):
    script = f"""
        import multiprocessing, sys, threading, waits
        def submit(text):
            quiesce.task(lambda: (waits.until_waiting("exit"), print(text)))
        def child():
            def late():
                threading.main_thread().join()
                submit("from a thread")
            threading.Thread(target=late).start()
            sys.exit(3)
        if __name__ == "__main__":
            context = multiprocessing.get_context({method!r})
            for target, arguments in ((submit, ["from the target"]), (child, [])):
                process = context.Process(target=target, args=arguments)
                process.start()
                process.join()
                print(process.exitcode, flush=True)
    """
    assert run_script(tmp_path, script) == "from the target\n0\nfrom a thread\n3\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_s_task_can_still_use_its_queue(method, tmp_path):
    script = f"""
        import multiprocessing, waits
        def child(queue):
            queue.put("first")
            quiesce.task(lambda: (waits.until_waiting("exit"), queue.put("second")))
        if __name__ == "__main__":
            context = multiprocessing.get_context({method!r})
            queue = context.Queue()
            context.Process(target=child, args=[queue]).start()
            print(queue.get(), queue.get(timeout=60))
    """
    assert run_script(tmp_path, script) == "first second\n"


def test_a_pending_task_still_has_its_log_its_folder_and_its_pools(tmp_path):
    script = f"""
        import logging, pathlib, tempfile, waits
        logging.basicConfig(filename={str(tmp_path / "log")!r}, filemode="w", level=logging.INFO)
        folder = tempfile.TemporaryDirectory()
        def work():
            from concurrent.futures import ThreadPoolExecutor
            waits.until_waiting("exit")
            with ThreadPoolExecutor() as pool:
                logging.info(pool.submit(pathlib.Path(folder.name).is_dir).result())
        quiesce.task(work)
    """
    assert run_script(tmp_path, script) == ""
    assert (tmp_path / "log").read_text() == "INFO:root:True\n"


def test_a_task_that_is_too_late_for_the_interpreter_is_named_and_fails_the_exit():
    script = """if True:
        import atexit, threading
        def late():
            import quiesce
            quiesce.task(threading.Event().wait, name="too late")
        atexit.register(late)
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=100)
    assert result.returncode == 1 and b'"too late"' in result.stderr


def test_a_signal_handler_that_exits_during_exit_sets_the_status(tmp_path):
    script = (
        f"{TWO_TASKS}    import signal; signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))"
    )
    process = start_script(tmp_path, script, QUIESCE_STALL="0.5")
    read_until(process.stderr, "exit has waited")
    process.terminate()
    read_until(process.stderr, "SystemExit cancels")
    assert finish_script(process).returncode == 143


def test_a_forked_child_prints_the_error_that_nobody_looked_at(tmp_path):
    script = """
        import multiprocessing
        context = multiprocessing.get_context("fork")
        child = context.Process(target=lambda: quiesce.task(lambda: 1 / 0))
        child.start()
        child.join()
    """
    assert "ZeroDivisionError" in finish_script(start_script(tmp_path, script)).stderr
