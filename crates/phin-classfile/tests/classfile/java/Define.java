import java.io.*;
import java.nio.file.*;

/** Defines each length-prefixed class of a file as "Sample" in a loader of its own, and prints a verdict a line. */
public class Define extends ClassLoader {
    public static void main(String[] args) throws IOException {
        var in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(Path.of(args[0]))));
        var out = new StringBuilder();
        while (in.available() > 0) {
            byte[] bytes = in.readNBytes(in.readInt());
            String verdict = "ok";
            try {
                new Define().defineClass("Sample", bytes, 0, bytes.length);
            } catch (LinkageError | SecurityException e) {
                verdict = e.toString();
            }
            out.append(verdict.replaceAll("[^ -~]+", "?")).append('\n');
        }
        System.out.print(out);
    }
}
