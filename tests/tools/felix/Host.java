import java.io.FileInputStream;
import java.util.Map;
import java.util.ServiceLoader;
import org.osgi.framework.Bundle;
import org.osgi.framework.launch.*;

/** Starts a bundle, and updates it in place. */
public class Host {
    public static void main(String[] args) throws Exception {
        Framework framework = ServiceLoader.load(FrameworkFactory.class).findFirst().get().newFramework(Map.of());
        framework.start();
        Bundle bundle = framework.getBundleContext().installBundle("file:first.jar");
        bundle.start();
        bundle.update(new FileInputStream("second.jar"));
        framework.stop();
        framework.waitForStop(0);
    }
}
