import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.spi.ToolProvider;
import java.util.zip.*;

/**
 * Builds the archives that a recipe describes, in one JVM.
 *
 * "== NAME DEPENDENCY..." starts an archive. In it, a line that starts with "package" or "module" starts a source
 * file, "-- PATH" starts a text file, and "++ PATH ARCHIVE" nests an earlier archive, or unpacks it if PATH ends in a
 * slash. Lines that start with "//" are comments.
 */
public class Build {
    public static void main(String[] args) throws IOException {
        String recipe = Files.readString(Path.of(args[0])).replaceAll("(?m)^//.*\n", "");
        for (String archive : recipe.split("(?m)^== ")) {
            if (!archive.isBlank()) build(archive);
        }
    }

    static void build(String recipe) throws IOException {
        String[] parts = recipe.split("(?m)^(?=package |module |-- |\\+\\+ )");
        List<String> names = List.of(parts[0].trim().split(" "));
        Path classes = Files.createDirectories(Path.of("classes", names.get(0)));
        Map<String, byte[]> files = new LinkedHashMap<>();
        List<String> sources = new ArrayList<>();
        for (String part : List.of(parts).subList(1, parts.length)) {
            String[] head = part.lines().findFirst().get().split(" ");
            if (head[0].equals("--")) {
                files.put(head[1], part.substring(part.indexOf('\n') + 1).getBytes("UTF-8"));
            } else if (head[0].equals("++") && head[1].endsWith("/")) {
                addTree(files, head[1].replaceFirst("^/", ""), Path.of("classes", head[2]));
            } else if (head[0].equals("++")) {
                files.put(head[1], Files.readAllBytes(Path.of(head[2])));
            } else {
                String type = head[0].equals("module") ? "module-info" : part.split("(class|interface) ", 2)[1].split("\\W")[0];
                Path folder = Files.createDirectories(Path.of("sources", names.get(0), head[1].replace(";", "")));
                sources.add(Files.writeString(folder.resolve(type + ".java"), part).toString());
            }
        }
        if (!sources.isEmpty()) {
            String pathOption = recipe.contains("\nmodule ") ? "-p" : "-cp";
            sources.addAll(List.of("-nowarn", "-proc:none", "-d", classes.toString()));
            if (names.size() > 1) sources.addAll(List.of(pathOption, String.join(":", names.subList(1, names.size()))));
            if (ToolProvider.findFirst("javac").get().run(System.out, System.err, sources.toArray(String[]::new)) != 0) System.exit(1);
        }
        addTree(files, "", classes);
        Files.createDirectories(Path.of(names.get(0)).toAbsolutePath().getParent());
        try (ZipOutputStream zip = new ZipOutputStream(new FileOutputStream(names.get(0)))) {
            for (var file : files.entrySet()) {
                zip.putNextEntry(new ZipEntry(file.getKey()));
                zip.write(file.getValue());
            }
        }
    }

    static void addTree(Map<String, byte[]> files, String prefix, Path root) throws IOException {
        for (Path file : Files.walk(root).filter(Files::isRegularFile).sorted().toList()) {
            files.put(prefix + root.relativize(file), Files.readAllBytes(file));
        }
    }
}
