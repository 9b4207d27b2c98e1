import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.Deflater;

/** Makes the JDK load its main native libraries, then prints what the process has mapped. */
public class Mappings {
    public static void main(String[] args) throws Exception {
        new Deflater().end();
        InetAddress.getLoopbackAddress();
        ManagementFactory.getRuntimeMXBean().getUptime();
        System.out.print(Files.readString(Path.of("/proc/self/maps")));
    }
}
