from concurrent.futures import ProcessPoolExecutor
import multiprocessing as mp
from multiprocessing.shared_memory import SharedMemory
from queue import Full


def square(number):
    return number * number


def _count(queue, total, go, name):
    go.wait()
    for _ in range(200):
        with total.get_lock():
            total.value += 1
    memory = SharedMemory(name)
    queue.put(memory.buf[0])
    memory.close()


def pools(hass):
    with mp.Pool(1) as pool, ProcessPoolExecutor(1) as executor:
        return [pool.map(square, [2, 3]), executor.submit(square, 4).result()]


def share(hass):
    queue, total, go = mp.Queue(), mp.Value("i", 0), mp.Event()
    memory = SharedMemory(create=True, size=1)
    memory.buf[0] = 7
    worker = mp.Process(target=_count, args=(queue, total, go, memory.name))
    worker.start()
    go.set()
    _count(queue, total, go, memory.name)
    results = [queue.get(timeout=90), queue.get(timeout=90)]
    worker.join()
    memory.close()
    memory.unlink()
    return [*results, total.value, worker.exitcode]


def locks(hass):
    lock, again, queue = mp.Lock(), mp.RLock(), mp.Queue(1)
    with lock, again, again:
        seen = [lock.locked(), lock.acquire(False), lock.acquire(timeout=0.01)]
    queue.put(1)
    for wrong in (lock.release, again.release, lambda: queue.put_nowait(2)):
        try:
            wrong()
        except (AssertionError, Full, ValueError) as err:
            seen.append(type(err).__name__)
    return [*seen, lock.locked(), queue.qsize(), queue.get()]
