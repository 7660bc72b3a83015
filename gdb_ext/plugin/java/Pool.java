package gdbext;

import java.util.Deque;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.neo4j.procedure.TerminationGuard;

/** A capped set of warm workers, and a capped queue of callers that wait for one. */
final class Pool {
    private static final int POLL_MILLISECONDS = 100;
    private static Pool shared;

    private final Settings settings = Settings.load();
    private final Semaphore free = new Semaphore(settings.workers(), true);
    private final Semaphore admitted = new Semaphore(settings.workers() + settings.queue());
    private final Deque<Worker> idle = new ConcurrentLinkedDeque<>();
    private final Set<Worker> all = ConcurrentHashMap.newKeySet();

    private Pool() {
        new Timer("gdb-ext", true).schedule(new TimerTask() {
            @Override
            public void run() {
                all.removeIf(worker -> !worker.alive());
                all.forEach(Worker::watch);
            }
        }, POLL_MILLISECONDS, POLL_MILLISECONDS);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> all.forEach(Worker::end)));
    }

    static synchronized Pool shared() {
        return shared == null ? shared = new Pool() : shared;
    }

    Worker take(TerminationGuard guard) {
        if (!admitted.tryAcquire()) {
            throw new IllegalStateException("All gdb-ext workers are busy and their queue is full. Try again later.");
        }
        boolean holding = false;
        try {
            await(guard);
            holding = true;
            Worker worker;
            do {
                worker = idle.poll();
            } while (worker != null && !worker.alive());
            if (worker == null) {
                all.add(worker = new Worker(settings));
            }
            worker.guard = guard;
            return worker;
        } catch (RuntimeException error) {
            free.release(holding ? 1 : 0);
            admitted.release();
            throw error;
        }
    }

    private void await(TerminationGuard guard) {
        try {
            for (long waited = 0; !free.tryAcquire(POLL_MILLISECONDS, TimeUnit.MILLISECONDS); ) {
                guard.check();
                if ((waited += POLL_MILLISECONDS) >= 1000L * settings.waitSeconds()) {
                    throw new IllegalStateException(
                            "No gdb-ext worker came free in " + settings.waitSeconds() + " s. Try again later.");
                }
            }
        } catch (InterruptedException error) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for a gdb-ext worker.");
        }
    }

    void give(Worker worker, boolean reusable) {
        worker.guard = null;
        if (reusable) {
            idle.push(worker);
        } else {
            worker.end();
        }
        free.release();
        admitted.release();
    }
}
