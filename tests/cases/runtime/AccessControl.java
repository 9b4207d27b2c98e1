// A security manager sees the domains on the stack, down to the nearest privileged caller, even in hot code.
// jdk: 17
import java.io.InputStream;
import java.security.*;
import java.util.*;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

@SuppressWarnings("removal")
public class AccessControl {
    public static boolean allowed() {
        try {
            AccessController.checkPermission(new RuntimePermission("test"));
            return true;
        } catch (AccessControlException refused) {
            return false;
        }
    }

    public static boolean privileged() { return AccessController.doPrivileged((PrivilegedAction<Boolean>) AccessControl::allowed); }

    public static boolean limited(AccessControlContext context) {
        return AccessController.doPrivileged((PrivilegedAction<Boolean>) AccessControl::allowed, context);
    }

    public static boolean inThread() throws Exception {
        FutureTask<Boolean> task = new FutureTask<>(AccessControl::allowed);
        new Thread(task).start();
        return task.get();
    }

    public static class Context extends SecurityManager {
        public Class<?>[] classes() { return getClassContext(); }
    }

    public static class Guest implements Supplier<Object> {
        public Object get() {
            List<Object> seen = new ArrayList<>();
            int granted = 0;
            for (int i = 0; i < 30_000; i++) granted += (allowed() ? 1 : 0) + (privileged() ? 2 : 0);
            seen.add(granted);
            seen.add(limited(AccessController.getContext()));
            try {
                seen.add(inThread());
                seen.add(jdk());
            } catch (Exception e) {
                seen.add(e);
            }
            try {
                seen.add(Class.forName("sun.misc.Signal"));
            } catch (Exception e) {
                seen.add(e);
            }
            return seen;
        }

        static Object jdk() { return sun.misc.Unsafe[].class; }
    }

    static class GuestLoader extends ClassLoader {
        Class<?> define(String name) throws Exception {
            try (InputStream in = AccessControl.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length, new ProtectionDomain(null, new Permissions()));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Supplier<?> guest = (Supplier<?>) new GuestLoader().define("AccessControl$Guest").getConstructor().newInstance();
        Policy.setPolicy(new Policy() {
            @Override public boolean implies(ProtectionDomain domain, Permission permission) { return true; }
        });
        attempt("class context", () -> Context.class.getMethod("classes").invoke(new Context()));
        attempt("host", AccessControl::allowed);
        attempt("host's thread", AccessControl::inThread);
        attempt("guest", guest::get);
        System.setSecurityManager(new SecurityManager());
        attempt("guest in a new loader, under a manager",
            ((Supplier<?>) new GuestLoader().define("AccessControl$Guest").getConstructor().newInstance())::get);
    }

    interface Step { Object run() throws Throwable; }

    static void attempt(String label, Step step) {
        String result;
        try {
            Object value = step.run();
            result = Arrays.deepToString(new Object[] {value});
        } catch (Throwable thrown) {
            result = "throws";
            for (Throwable t = thrown; t != null; t = t.getCause()) result += " " + t;
        }
        System.out.println(label + ": " + result.replaceAll("0x[0-9a-f]+|@[0-9a-f]{5,}|Lambda\\$\\d+", "#"));
    }
}
