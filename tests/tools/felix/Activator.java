package greeter;

import org.osgi.framework.*;

public class Activator implements BundleActivator {
    public void start(BundleContext context) {
        System.out.print("first started; ");
    }

    public void stop(BundleContext context) {
        System.out.print("first stopped; ");
    }
}
