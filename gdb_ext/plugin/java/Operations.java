package gdbext;

import static org.neo4j.graphdb.schema.ConstraintType.NODE_KEY;
import static org.neo4j.graphdb.schema.ConstraintType.UNIQUENESS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.neo4j.graphdb.Direction;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.QueryExecutionType;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.RelationshipType;
import org.neo4j.graphdb.ResourceIterable;
import org.neo4j.graphdb.ResourceIterator;
import org.neo4j.graphdb.Result;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/** What a worker may ask of the caller's transaction. Its other half is access.py. */
final class Operations {
    private static final int PAGE = 1 << 16;

    private final Transaction transaction;
    private final TerminationGuard guard;
    private final Consumer<Object> reply;
    private Longs page = new Longs();

    Operations(Transaction transaction, TerminationGuard guard, Consumer<Object> reply) {
        this.transaction = transaction;
        this.guard = guard;
        this.reply = reply;
    }

    /** The reply to a request. One that streams sends pages of ids first, and replies null. */
    Object serve(List<?> request) {
        Arguments given = new Arguments(request);
        switch ((String) request.get(0)) {
            case "names": return List.of(
                    listed(transaction.getAllLabelsInUse(), Label::name),
                    listed(transaction.getAllRelationshipTypesInUse(), RelationshipType::name),
                    listed(transaction.getAllPropertyKeys(), key -> key));
            case "unique": return unique();
            case "execute": return execute(given.get(1), given.get(2));
            case "explain": return explain(given.get(1), given.get(2));
            case "columns": return columns(given.get(1), given.get(2));
            case "around": return around(given.get(1), types(given.get(2)), given.get(3), given.get(4), given.get(5));
            case "nodes": nodes(given.get(1)); break;
            case "scan": scan(given.get(1)); break;
            case "expand": expand(given.get(1), types(given.get(2))); break;
            case "pairs": pairs(given.get(1), given.get(2)); break;
            default: throw new IllegalStateException("The gdb-ext worker sent an unknown request.");
        }
        flush();
        return null;
    }

    private record Arguments(List<?> values) {
        @SuppressWarnings("unchecked")
        <T> T get(int place) {
            return (T) values.get(place);
        }
    }

    /** The label and the properties of each constraint that makes nodes unique. */
    private Object unique() {
        return StreamSupport.stream(transaction.schema().getConstraints().spliterator(), false)
                .filter(each -> each.isConstraintType(UNIQUENESS) || each.isConstraintType(NODE_KEY))
                .map(each -> List.of(each.getLabel().name(), listed(each.getPropertyKeys(), key -> key)))
                .toList();
    }

    private Object execute(String query, Map<String, Object> parameters) {
        try (Result result = transaction.execute(query, parameters)) {
            List<String> columns = result.columns();
            return result.stream().map(row -> listed(columns, row::get)).toList();
        }
    }

    private Object explain(String query, Map<String, Object> parameters) {
        try (Result plan = transaction.execute("EXPLAIN " + query, parameters)) {
            return List.of(
                    plan.getQueryExecutionType().queryType() == QueryExecutionType.QueryType.READ_ONLY,
                    plan.columns(),
                    listed(plan.getGqlStatusObjects(), each -> List.of(each.gqlStatus(), each.statusDescription())));
        }
    }

    /** The nodes that exist, and a list of values for each field. A label that is absent gives null. */
    private Object columns(long[] ids, List<List<String>> fields) {
        List<Function<Node, Object>> readers = listed(fields, field -> {
            String name = field.get(1);
            return switch (field.get(0)) {
                case "label" -> node -> node.hasLabel(Label.label(name)) ? true : null;
                case "property" -> node -> node.getProperty(name, null);
                default -> Node::getElementId;
            };
        });
        Longs found = new Longs();
        List<List<Object>> columns = listed(fields, field -> new ArrayList<>(ids.length));
        for (long id : ids) {
            try {
                Node node = transaction.getNodeById(id);
                for (int i = 0; i < readers.size(); i++) {
                    columns.get(i).add(readers.get(i).apply(node));
                }
                found.add(id);
            } catch (NotFoundException gone) {
                columns.forEach(column -> column.subList(found.size, column.size()).clear());
            }
        }
        return List.of(found, columns);
    }

    /** Up to `limit` neighbours of each node: those for which having one of the labels is as `wanted`. */
    private Object around(long[] ids, RelationshipType[] types, List<String> labelNames, Boolean wanted, Long limit) {
        Label[] labels = labelNames.stream().map(Label::label).toArray(Label[]::new);
        Longs lengths = new Longs(), heads = new Longs();
        for (long id : ids) {
            int start = heads.size;
            try (ResourceIterable<Relationship> all = relationships(id, Direction.BOTH, types)) {
                for (var each = all.iterator(); heads.size - start < limit && each.hasNext(); ) {
                    Relationship relationship = each.next();
                    Node other = relationship.getStartNodeId() == id
                            ? relationship.getEndNode() : relationship.getStartNode();
                    boolean labelled = false;
                    for (Label label : labels) {
                        labelled = labelled || other.hasLabel(label);
                    }
                    if (labelled == wanted) {
                        heads.add(other.getId());
                    }
                }
                lengths.add(heads.size - start);
            } catch (NotFoundException gone) {
                break;
            }
        }
        return List.of(lengths, heads);
    }

    private void nodes(String label) {
        try (ResourceIterator<Node> nodes =
                label == null ? transaction.getAllNodes().iterator() : transaction.findNodes(Label.label(label))) {
            nodes.forEachRemaining(node -> emit(node.getId()));
        }
    }

    private void scan(List<String> types) {
        try (ResourceIterable<Relationship> all = transaction.getAllRelationships()) {
            for (Relationship relationship : all) {
                if (types.isEmpty() || types.contains(relationship.getType().name())) {
                    emit(relationship);
                }
            }
        }
    }

    private void expand(long[] ids, RelationshipType[] types) {
        for (long id : ids) {
            try (ResourceIterable<Relationship> all = relationships(id, Direction.OUTGOING, types)) {
                all.forEach(this::emit);
            } catch (NotFoundException gone) {
                // Python leaves out a node that vanishes.
            }
        }
    }

    private void pairs(String query, Map<String, Object> parameters) {
        try (Result result = transaction.execute(query, parameters)) {
            result.forEachRemaining(row -> {
                emit((Long) row.get("source"));
                emit((Long) row.get("target"));
            });
        }
    }

    private ResourceIterable<Relationship> relationships(long id, Direction direction, RelationshipType[] types) {
        Node node = transaction.getNodeById(id);
        return types.length == 0 ? node.getRelationships(direction) : node.getRelationships(direction, types);
    }

    private void emit(Relationship relationship) {
        long start = relationship.getStartNodeId(), end = relationship.getEndNodeId();
        emit(start);
        emit(end);
    }

    private void emit(long id) {
        page.add(id);
        if (page.size == PAGE) {
            flush();
        }
    }

    private void flush() {
        guard.check();
        reply.accept(page);
        page.size = 0;
    }

    private static RelationshipType[] types(List<String> names) {
        return names.stream().map(RelationshipType::withName).toArray(RelationshipType[]::new);
    }

    private static <T, R> List<R> listed(Iterable<T> items, Function<T, R> change) {
        return StreamSupport.stream(items.spliterator(), false).map(change).toList();
    }
}
