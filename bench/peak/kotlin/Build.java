import java.nio.file.*;
import java.util.stream.Stream;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;

public class Build {
    public static void main(String[] args) throws Exception {
        System.out.println(new K2JVMCompiler().exec(System.out, "-nowarn", "-d", "classes", "src"));
        try (Stream<Path> files = Files.walk(Path.of("classes"))) {
            System.out.println(files.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).summaryStatistics().getSum());
        }
    }
}
