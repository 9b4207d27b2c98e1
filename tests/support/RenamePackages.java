import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** {@code RenamePackages FOLDER JAR...} writes ten copies of each jar, each with its own names for the packages. */
public class RenamePackages {
    /** The top-level packages of a Spring Boot application. */
    private static final Pattern PACKAGE = Pattern.compile("org(?=[./](?:springf|apache|slf4j|yaml|aopall))"
            + "|com(?=[./]fasterxml)|ch(?=[./]qos)|io(?=[./]micrometer)|jakarta(?=[./])");

    public static void main(String[] arguments) throws IOException {
        for (int index = 1; index < arguments.length; index++) {
            Path jar = Path.of(arguments[index]);
            for (int digit = 0; digit < 10; digit++) {
                copy(jar, Path.of(arguments[0], digit + "-" + jar.getFileName()), digit);
            }
        }
    }

    private static void copy(Path from, Path to, int digit) throws IOException {
        try (var source = new ZipFile(from.toFile());
                var target = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(to)))) {
            target.setLevel(Deflater.BEST_SPEED);
            for (ZipEntry entry : Collections.list(source.entries())) {
                String contents = new String(source.getInputStream(entry).readAllBytes(), ISO_8859_1);
                target.putNextEntry(new ZipEntry(rename(entry.getName(), digit)));
                target.write(rename(contents, digit).getBytes(ISO_8859_1));
            }
        }
    }

    /** A name keeps its length, so class files stay valid. */
    private static String rename(String text, int digit) {
        return PACKAGE.matcher(text).replaceAll(found -> text.substring(found.start(), found.end() - 1) + digit);
    }
}
