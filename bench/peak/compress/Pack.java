import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import org.apache.commons.compress.archivers.tar.*;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

public class Pack {
    static byte[] tar() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes); Stream<Path> files = Files.walk(Path.of("java.base"))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().collect(Collectors.toList())) {
                TarArchiveEntry entry = new TarArchiveEntry(file.toString());
                entry.setSize(Files.size(file));
                entry.setModTime(0);
                tar.putArchiveEntry(entry);
                Files.copy(file, tar);
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }

    static void roundTrip(String format, byte[] plain) throws Exception {
        CompressorStreamFactory factory = new CompressorStreamFactory();
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = factory.createCompressorOutputStream(format, packed)) {
            for (int at = 0; at < plain.length; at += 4096) out.write(plain, at, Math.min(4096, plain.length - at));
        }
        boolean same = true;
        for (int i = 0; i < 3; i++) {
            same &= Arrays.equals(plain, factory.createCompressorInputStream(format, new ByteArrayInputStream(packed.toByteArray())).readAllBytes());
        }
        System.out.println(format + " " + packed.size() + " " + same);
    }

    public static void main(String[] args) throws Exception {
        byte[] tar = tar();
        roundTrip("bzip2", tar);
        roundTrip("snappy-framed", tar);
        roundTrip("xz", Arrays.copyOf(tar, 4 << 20));
        roundTrip("lz4-framed", Arrays.copyOf(tar, 128 << 10));
    }
}
