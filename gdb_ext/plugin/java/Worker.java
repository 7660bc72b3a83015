package gdbext;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.neo4j.procedure.TerminationGuard;

/** One Python process. Its caller blocks on the pipes, and `watch` frees it by ending the process. */
final class Worker {
    private static final int OUT_OF_MEMORY = 75;
    /** A longer frame is kept in a temporary file, so that a large result cannot fill the database's heap. */
    private static final int HEAP_FRAME = 1 << 24;

    private final Settings settings;
    private final Process process;
    private final DataInputStream input;
    private boolean greeted;
    volatile TerminationGuard guard;
    /** Odd while the caller waits on a pipe. */
    private volatile long exchange;
    private volatile boolean hung;
    private long watchedExchange, watchedSince, watchedCpu;

    Worker(Settings settings) {
        this.settings = settings;
        ProcessBuilder builder = new ProcessBuilder(
                settings.python(), "-P", "-m", "gdb_ext.plugin.worker", String.valueOf(settings.memoryMb()));
        builder.environment().keySet().removeIf(name -> name.startsWith("NEO4J_"));
        try {
            process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        } catch (IOException error) {
            throw new IllegalStateException("Cannot start the gdb-ext worker. Check python in gdb-ext.properties, "
                    + "and that Neo4j's user may run it.");
        }
        input = new DataInputStream(process.getInputStream());
    }

    boolean alive() {
        return process.isAlive();
    }

    void end() {
        process.toHandle().destroyForcibly();
    }

    void send(ByteBuffer frame) {
        exchange++;
        try {
            greet();
            process.getOutputStream().write(frame.array(), 0, frame.position());
            process.getOutputStream().flush();
        } catch (IOException error) {
            throw lost();
        } finally {
            exchange++;
        }
    }

    ByteBuffer receive() {
        exchange++;
        try {
            int size = input.readInt();
            if (size <= HEAP_FRAME) {
                byte[] bytes = new byte[size];
                input.readFully(bytes);
                return ByteBuffer.wrap(bytes);
            }
            try (var file = FileChannel.open(Files.createTempFile("gdb-ext", null), READ, WRITE, DELETE_ON_CLOSE)) {
                if (file.transferFrom(Channels.newChannel(input), 0, size) < size) {
                    throw new EOFException();
                }
                return file.map(FileChannel.MapMode.READ_ONLY, 0, size);
            }
        } catch (IOException error) {
            throw lost();
        } finally {
            exchange++;
        }
    }

    /** Python may print before our code runs. After a zero byte, the worker names the sources that it expects. */
    private void greet() throws IOException {
        if (!greeted) {
            while (input.readByte() != 0) {}
            if (!input.readUTF().equals(Procedures.FINGERPRINT)) {
                end();
                throw new IllegalStateException("The gdb-ext plugin and its Python package differ. "
                        + "Run gdb-ext plugin install, and restart Neo4j.");
            }
            greeted = true;
        }
    }

    private RuntimeException lost() {
        end();
        guard.check();
        int status = process.onExit().orTimeout(10, TimeUnit.SECONDS).join().exitValue();
        return new IllegalStateException("The gdb-ext worker " + (
                hung ? "did no work for " + settings.hangSeconds() + " s, and was ended."
                : status == OUT_OF_MEMORY ? "needed more than its " + settings.memoryMb()
                        + " MB of memory. Select a smaller graph, or raise memory_mb in gdb-ext.properties."
                : "ended unexpectedly, with status " + status + ". Neo4j's console log may say why."));
    }

    /** Ends the process if its query was terminated, or if it is silent and uses under 2% of a core. */
    void watch() {
        TerminationGuard current = guard;
        try {
            if (current != null) {
                current.check();
            }
        } catch (RuntimeException terminated) {
            if (guard == current) {
                end();
            }
        }
        long now = System.nanoTime(), window = TimeUnit.SECONDS.toNanos(settings.hangSeconds()), seen = exchange;
        if (seen % 2 == 1 && (seen != watchedExchange || now - watchedSince > window)) {
            long cpu = process.info().totalCpuDuration().map(Duration::toNanos).orElse(now);
            if (seen == watchedExchange && cpu - watchedCpu < window / 50) {
                hung = true;
                end();
            }
            watchedExchange = seen;
            watchedSince = now;
            watchedCpu = cpu;
        }
    }
}
