import jakarta.security.auth.message.config.AuthConfigFactory;
import java.io.File;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.catalina.Context;
import org.apache.catalina.authenticator.jaspic.AuthConfigFactoryImpl;
import org.apache.catalina.startup.Tomcat;

/** The argument is the number of deployments. After each tenth of them, memory is reported to standard error. */
public class Redeploy {
    static final Set<ClassLoader> loaders = Collections.newSetFromMap(new WeakHashMap<>());

    static void deployAndServe(Tomcat tomcat) throws Exception {
        Context context = tomcat.addWebapp("/shop", new File("shop").getAbsolutePath());
        loaders.add(context.getLoader().getClassLoader());
        try (InputStream page = new URL("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/shop/basket").openStream()) {
            String text = new String(page.readAllBytes());
            if (!text.equals("LARGE 30000 /shop")) throw new AssertionError(text);
        }
        tomcat.getHost().removeChild(context);
        // Tomcat leaves each application's authenticator registered with this factory, on any VM.
        AuthConfigFactory.setFactory(new AuthConfigFactoryImpl());
    }

    static void report(int deployments) throws Exception {
        StringBuilder line = new StringBuilder("after " + deployments + ":");
        for (String status : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (status.startsWith("VmRSS:")) line.append(" resident " + status.replaceAll("\\D", "") + " KB,");
        }
        line.append(" heap " + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1024 + " KB,");
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.NON_HEAP) line.append(" " + pool.getName() + " " + pool.getUsage().getUsed() / 1024 + " KB,");
        }
        System.err.println(line + " " + ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() + " classes");
    }

    public static void main(String[] args) {
        Loopback.exitAfter(tomcat -> run(tomcat, Integer.parseInt(args[0])));
    }

    static void run(Tomcat tomcat, int deployments) throws Exception {
        for (int done = 1; done <= deployments; done++) {
            deployAndServe(tomcat);
            if (done % (deployments / 10) == 0) {
                System.gc();
                report(done);
            }
        }
        // Each of Tomcat's ten idle threads may still refer to the application that it served last.
        for (int attempt = 0; attempt < 50 && loaders.size() > 10; attempt++) {
            System.gc();
            Thread.sleep(20);
        }
        if (loaders.size() > 10) throw new AssertionError(loaders.size() + " loaders are still alive");
        System.out.println(deployments + " deployments served a request each, and were unloaded");
    }
}
