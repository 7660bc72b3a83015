package gdbext;

import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.Context;
import org.neo4j.procedure.TerminationGuard;

/** The base of the generated `Procedures`: hands a call to a worker, and serves its requests until it answers. */
public abstract class Caller {
    private static final ThreadLocal<Boolean> CALLING = ThreadLocal.withInitial(() -> false);

    @Context
    public Transaction transaction;

    @Context
    public TerminationGuard guard;

    /** The worker is free again before the first row is read, so the rest of the query may call another. */
    Stream<List<?>> call(String name, Object nodes, Map<String, Object> configuration, String... writtenKeys) {
        if (CALLING.get()) {
            throw new IllegalArgumentException("The query of a selection cannot call a gdbext procedure.");
        }
        Stream.of(writtenKeys)
                .filter(key -> configuration != null && configuration.get(key) != null)
                .map(key -> configuration.get(key).hashCode())
                .sorted()
                .forEach(this::lock);
        List<Object> opaque = new ArrayList<>();
        Worker worker = Pool.shared().take(guard);
        boolean reusable = false;
        CALLING.set(true);
        try {
            Consumer<Object> reply = value -> worker.send(Packer.frame(value, opaque));
            Operations operations = new Operations(transaction, guard, reply);
            RuntimeException failure = null;
            reply.accept(Arrays.asList(name, nodes, configuration));
            while (true) {
                Unpacker frame = new Unpacker(worker.receive(), transaction, opaque);
                List<?> message = (List<?>) frame.next();
                if (message.get(0).equals("done")) {
                    reusable = (Boolean) message.get(1);
                    if (message.get(2) instanceof Long rows) {
                        return LongStream.range(0, rows).mapToObj(row -> (List<?>) frame.next());
                    }
                    // Neo4j's own error keeps its status, so that a driver retries a deadlock.
                    throw message.get(2) == null ? failure : new IllegalArgumentException((String) message.get(2));
                }
                try {
                    reply.accept(operations.serve(message));
                } catch (RuntimeException error) {
                    failure = error;
                    reply.accept(error.toString());
                }
            }
        } finally {
            CALLING.set(false);
            Pool.shared().give(worker, reusable);
        }
    }

    /**
     * Holds a lock on a property's name until the transaction ends, as the lock of a node id that cannot exist.
     * A procedure may not create the constraint behind Bolt's lock, and a writer that waited inside a worker
     * could keep the lock's holder from getting one.
     */
    private void lock(int hash) {
        long id = 1L << 62 | hash & 0xffffffffL;
        transaction.acquireWriteLock((Node) Proxy.newProxyInstance(
                Node.class.getClassLoader(), new Class<?>[] {Node.class}, (proxy, method, arguments) -> id));
    }
}
