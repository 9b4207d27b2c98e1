import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the tests in a jar, and writes each one's outcome as a line of a file. Stack traces go to standard error. */
public class RunSuite {
    public static void main(String[] args) throws Exception {
        try (PrintStream outcomes = new PrintStream(args[1])) {
            LauncherFactory.create().execute(
                LauncherDiscoveryRequestBuilder.request()
                    .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(Path.of(args[0]))))
                    .filters(ClassNameFilter.includeClassNamePatterns(".*Test"))
                    .build(),
                new TestExecutionListener() {
                    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                        Throwable thrown = result.getThrowable().orElse(null);
                        if (thrown == null && !test.isTest()) return;
                        String cause = thrown == null ? "" : " " + thrown.getClass().getName();
                        outcomes.println(result.getStatus() + " " + test.getUniqueId() + cause);
                        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                            System.err.println(test.getUniqueId());
                            thrown.printStackTrace();
                        }
                    }
                });
        }
        // Some tests leave threads behind.
        System.exit(0);
    }
}
