import java.io.*;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** With a number of megabytes, writes the jars. Without, tries to load a class from one. */
public class Bomb {
    static class Harmless {}

    /** The jar holds `Bomb$Harmless` if `withHarmless`, which lets a VM come to trust it before it meets the entry. */
    static void write(String jar, boolean withHarmless, String entry, int megabytes) throws IOException {
        try (ZipOutputStream out = new ZipOutputStream(new FileOutputStream(jar))) {
            out.putNextEntry(new ZipEntry(entry));
            byte[] megabyte = new byte[1 << 20];
            for (int i = 0; i < megabytes; i++) out.write(megabyte);
            if (withHarmless) {
                out.putNextEntry(new ZipEntry("Bomb$Harmless.class"));
                out.write(java.nio.file.Files.readAllBytes(new File("out/Bomb$Harmless.class").toPath()));
            }
        }
    }

    public static void main(String[] args) throws IOException {
        if (args.length > 0) {
            int megabytes = Integer.parseInt(args[0]);
            write("class.jar", false, "Huge.class", megabytes);
            write("neighbour.jar", true, "Huge.class", megabytes);
            write("manifest.jar", true, "META-INF/MANIFEST.MF", megabytes);
            new File("out/Bomb$Harmless.class").delete();
            return;
        }
        for (String name : new String[] {"Bomb$Harmless", "Huge"}) {
            try {
                Class.forName(name);
                System.out.println(name + ": loaded");
            } catch (ClassNotFoundException | Error e) {
                System.out.println(name + ": " + e.getClass().getName());
            }
        }
    }
}
