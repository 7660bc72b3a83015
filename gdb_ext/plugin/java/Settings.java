package gdbext;

import java.io.IOException;
import java.io.Reader;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Properties;

/** The administrator's settings: gdb-ext.properties beside the jar, and GDB_EXT_* variables. No query sets one. */
record Settings(String python, int workers, int memoryMb, int queue, int waitSeconds, int hangSeconds) {
    private static final String REMEDY = " Run: gdb-ext plugin install";

    static Settings load() {
        Properties file = new Properties();
        try {
            Path jar = Path.of(Settings.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            try (Reader reader = Files.newBufferedReader(jar.resolveSibling("gdb-ext.properties"))) {
                file.load(reader);
            }
        } catch (IOException | URISyntaxException error) {
            throw new IllegalStateException("Cannot read gdb-ext.properties beside the plugin's jar." + REMEDY);
        }
        return new Settings(
                text(file, "python"),
                number(file, "workers"),
                number(file, "memory_mb"),
                number(file, "queue"),
                number(file, "wait_seconds"),
                number(file, "hang_seconds"));
    }

    private static String text(Properties file, String name) {
        String value = System.getenv().getOrDefault("GDB_EXT_" + name.toUpperCase(Locale.ROOT), file.getProperty(name));
        if (value == null) {
            throw new IllegalStateException("gdb-ext.properties does not set " + name + "." + REMEDY);
        }
        return value.strip();
    }

    private static int number(Properties file, String name) {
        if (!text(file, name).matches("[1-9]\\d{0,8}")) {
            throw new IllegalStateException("The gdb-ext setting " + name + " must be a whole number from 1 up.");
        }
        return Integer.parseInt(text(file, name));
    }
}
