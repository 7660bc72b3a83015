package gdbext;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Node;

/** Writes values as MessagePack, always in the widest form. See frames.py for the extension types. */
final class Packer {
    static final byte NODE = 1, LONGS = 2, OPAQUE = 3;

    private final List<Object> opaque;
    private ByteBuffer out = ByteBuffer.allocate(1 << 12);

    private Packer(List<Object> opaque) {
        this.opaque = opaque;
    }

    /** A frame: its length, then the value. What Python has no type for is added to `opaque`, and sent by place. */
    static ByteBuffer frame(Object value, List<Object> opaque) {
        Packer packer = new Packer(opaque);
        packer.out.putInt(0);
        packer.pack(value);
        return packer.out.putInt(0, packer.out.position() - 4);
    }

    private void pack(Object value) {
        if (value == null) {
            start(0xc0, 0);
        } else if (value instanceof Boolean flag) {
            start(flag ? 0xc3 : 0xc2, 0);
        } else if (value instanceof Double || value instanceof Float) {
            start(0xcb, 8).putDouble(((Number) value).doubleValue());
        } else if (value instanceof Number number) {
            start(0xd3, 8).putLong(number.longValue());
        } else if (value instanceof String || value instanceof Character) {
            sized(0xdb, value.toString().getBytes(StandardCharsets.UTF_8));
        } else if (value instanceof byte[] bytes) {
            sized(0xc6, bytes);
        } else if (value instanceof Longs longs) {
            extension(LONGS, 8 * longs.size).asLongBuffer().put(longs.values, 0, longs.size);
            out.position(out.position() + 8 * longs.size);
        } else if (value instanceof Node node) {
            extension(NODE, 8).putLong(node.getId());
        } else if (value instanceof Collection<?> list) {
            start(0xdd, 4).putInt(list.size());
            list.forEach(this::pack);
        } else if (value.getClass().isArray()) {
            start(0xdd, 4).putInt(Array.getLength(value));
            for (int i = 0; i < Array.getLength(value); i++) {
                pack(Array.get(value, i));
            }
        } else if (value instanceof Map<?, ?> map) {
            start(0xdf, 4).putInt(map.size());
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                pack(entry.getKey());
                pack(entry.getValue());
            }
        } else {
            byte[] text = value.toString().getBytes(StandardCharsets.UTF_8);
            extension(OPAQUE, 4 + text.length).putInt(opaque.size()).put(text);
            opaque.add(value);
        }
    }

    private void sized(int tag, byte[] bytes) {
        start(tag, 4 + bytes.length).putInt(bytes.length).put(bytes);
    }

    private ByteBuffer extension(byte type, int size) {
        return start(0xc9, 5 + size).putInt(size).put(type);
    }

    /** Writes a tag, with room for `size` bytes after it. */
    private ByteBuffer start(int tag, int size) {
        if (out.remaining() <= size) {
            out = ByteBuffer.allocate(2 * out.capacity() + size).put(out.flip());
        }
        return out.put((byte) tag);
    }
}
