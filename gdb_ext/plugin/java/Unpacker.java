package gdbext;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Transaction;

/** Reads the MessagePack values of one frame, in turn. */
record Unpacker(ByteBuffer in, Transaction transaction, List<Object> opaque) {
    Object next() {
        int tag = in.get() & 0xff;
        if (tag < 0x80 || tag >= 0xe0) {
            return (long) (byte) tag;
        }
        if (tag < 0xc0) {
            return tag < 0x90 ? map(tag - 0x80) : tag < 0xa0 ? list(tag - 0x90) : text(tag - 0xa0);
        }
        return switch (tag) {
            case 0xc0 -> null;
            case 0xc2, 0xc3 -> Boolean.valueOf(tag == 0xc3);
            case 0xc4, 0xc5, 0xc6 -> bytes(size(tag - 0xc4));
            case 0xc7, 0xc8, 0xc9 -> extension(size(tag - 0xc7));
            case 0xcb -> Double.valueOf(in.getDouble());
            case 0xcc, 0xcd, 0xce, 0xcf -> Long.valueOf(unsigned(1 << tag - 0xcc));
            case 0xd0, 0xd1, 0xd2, 0xd3 -> Long.valueOf(signed(1 << tag - 0xd0));
            case 0xd4, 0xd5, 0xd6, 0xd7, 0xd8 -> extension(1 << tag - 0xd4);
            case 0xd9, 0xda, 0xdb -> text(size(tag - 0xd9));
            case 0xdc, 0xdd -> list(size(tag - 0xdb));
            case 0xde, 0xdf -> map(size(tag - 0xdd));
            default -> throw new IllegalStateException("The gdb-ext worker sent the unknown tag " + tag);
        };
    }

    private Object extension(int size) {
        byte type = in.get();
        if (type == Packer.NODE) {
            return transaction.getNodeById(in.getLong());
        }
        ByteBuffer body = ByteBuffer.wrap(bytes(size));
        if (type == Packer.LONGS) {
            long[] values = new long[size / 8];
            body.asLongBuffer().get(values);
            return values;
        }
        return type == Packer.OPAQUE
                ? opaque.get(body.getInt())
                : Instant.ofEpochMilli(body.getLong()).atZone(ZoneOffset.UTC);
    }

    private long unsigned(int width) {
        long value = 0;
        for (int i = 0; i < width; i++) {
            value = value << 8 | in.get() & 0xff;
        }
        return value;
    }

    private long signed(int width) {
        return unsigned(width) << 64 - 8 * width >> 64 - 8 * width;
    }

    private int size(int logWidth) {
        return (int) unsigned(1 << logWidth);
    }

    private byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        in.get(bytes);
        return bytes;
    }

    private String text(int size) {
        return new String(bytes(size), StandardCharsets.UTF_8);
    }

    private List<Object> list(int size) {
        List<Object> list = new ArrayList<>(size);
        for (int i = 0; i < size; i++) {
            list.add(next());
        }
        return list;
    }

    private Map<String, Object> map(int size) {
        Map<String, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < size; i++) {
            map.put((String) next(), next());
        }
        return map;
    }
}
