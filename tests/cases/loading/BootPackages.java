import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Objects;

/** A package of the boot loader that holds only generated classes has no location, and so is not listed. */
public class BootPackages {
    public static void main(String[] args) {
        Class<?> proxy = Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (self, method, arguments) -> null).getClass();
        Package[] all = Package.getPackages();
        System.out.println("nulls " + Arrays.stream(all).anyMatch(Objects::isNull));
        for (String name : new String[] {"java.lang", proxy.getName().replaceAll("\\.[^.]*$", "")}) {
            System.out.println("listed " + Arrays.stream(all).anyMatch(found -> found.getName().equals(name)));
        }
    }
}
