// Jars with unusual or damaged entries, read through a plain URLClassLoader and through a subclass.
// jdk: 11+
import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.function.BiConsumer;
import java.util.zip.*;

public class OddJars {
    static class First {}
    static class Second {}

    static final String SECOND = "OddJars$Second.class";

    static byte[] jar(String extraName, byte[] extraField) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            for (String name : List.of("OddJars$First.class", extraName, SECOND)) {
                ZipEntry entry = new ZipEntry(name);
                entry.setExtra(extraField);
                entry.setComment("\u00e9");
                zip.putNextEntry(entry);
                if (name != extraName) OddJars.class.getResourceAsStream(name).transferTo(zip);
            }
        }
        return bytes.toByteArray();
    }

    static int count;

    /** `change` gets the positions of the second class's local header and directory header. */
    static void check(String title, byte[] jar, BiConsumer<Integer, Integer> change) throws Exception {
        String text = new String(jar, StandardCharsets.ISO_8859_1);
        change.accept(text.lastIndexOf("PK\3\4"), text.lastIndexOf("PK\1\2"));
        Path file = Files.write(Path.of(count++ + ".jar"), jar);
        URL[] urls = {file.toUri().toURL()};
        for (URLClassLoader loader : List.of(new URLClassLoader(urls, null), new URLClassLoader(urls, null) {})) {
            try (loader) {
                Class.forName("OddJars$First", false, loader);
                System.out.println(title + ": " + Class.forName("OddJars$Second", false, loader));
            } catch (ClassNotFoundException | LinkageError e) {
                System.out.println(title + ": " + e + ", " + e.getCause() + Arrays.toString(e.getSuppressed()));
            }
        }
        try (ZipFile zip = new ZipFile(file.toFile())) {
            System.out.println(zip.stream().allMatch(entry -> zip.getEntry(entry.getName()) != null));
        } catch (ZipException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        check("foreign name", jar("caf\u00e9/\ud83d\ude00", null), (local, central) -> {});
        check("folder of that name", jar(SECOND + "/", null), (local, central) -> {});
        check("long extra field", jar("x", Arrays.copyOf(new byte[] {9, 9, 96, 0}, 100)), (local, central) -> {});
        String[] titles = {"checksum", "packed size", "size", "offset", "method", "flags"};
        int[] places = {16, 20, 24, 42, 10, 8};
        for (int i = 0; i < places.length; i++) {
            for (int step : new int[] {1, -8}) {
                byte[] jar = jar("x", null);
                int place = places[i];
                check(titles[i] + " " + step, jar, (local, central) -> jar[central + place] += step);
            }
        }
        byte[] jar = jar("x", null);
        check("block type", jar, (local, central) -> jar[local + 30 + SECOND.length()] |= 6);
        for (String name : new String[] {"a..b", "a/b", "a.", "1a", "[[I", "a.b-c", ""}) {
            try {
                System.out.println(Class.forName(name));
            } catch (ClassNotFoundException e) {
                System.out.println(e);
            }
        }
    }
}
