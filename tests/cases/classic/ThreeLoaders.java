// The boot, extension and application loaders, as books on JDK 8 show them.
// jdk: 8
import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.Vector;

public class ThreeLoaders {
    static class Early {}

    static class Late {}

    public static void main(String[] args) throws Exception {
        for (ClassLoader loader = ThreeLoaders.class.getClassLoader(); loader != null; loader = loader.getParent()) {
            System.out.println(loader.getClass().getName() + " extends " + loader.getClass().getSuperclass().getName());
        }
        for (URL url : sun.misc.Launcher.getBootstrapClassPath().getURLs()) {
            System.out.println(url);
        }
        String[] properties = {"sun.boot.class.path", "sun.boot.library.path", "java.ext.dirs", "java.endorsed.dirs",
            "java.home", "java.class.path", "java.vm.specification.version", "java.library.path"};
        for (String name : properties) {
            System.out.println(name + "=" + System.getProperty(name));
        }
        String[] classes = {"java.lang.String", "javax.crypto.Cipher", "sun.security.ssl.SSLSocketImpl",
            "sun.nio.cs.ext.GB18030", "com.sun.nio.zipfs.ZipPath", "com.sun.crypto.provider.SunJCE", "ThreeLoaders"};
        for (String name : classes) {
            Class<?> found = Class.forName(name, false, ClassLoader.getSystemClassLoader());
            ClassLoader loader = found.getClassLoader();
            System.out.println(name + " by " + (loader == null ? null : loader.getClass().getSimpleName()) + " from "
                + found.getResource(found.getSimpleName() + ".class") + " in " + found.getPackage());
        }

        URLClassLoader system = (URLClassLoader) ClassLoader.getSystemClassLoader();
        Field list = ClassLoader.class.getDeclaredField("classes");
        list.setAccessible(true);
        new Early();
        System.out.println("defined so far: " + (Vector<?>) list.get(system));

        File plugins = new File("plugins"), late = new File("ThreeLoaders$Late.class");
        plugins.mkdir();
        Files.move(late.toPath(), new File(plugins, late.getName()).toPath());
        try {
            Class.forName("ThreeLoaders$Late");
        } catch (ClassNotFoundException e) {
            System.out.println(e);
        }
        Method addUrl = URLClassLoader.class.getDeclaredMethod("addURL", URL.class);
        addUrl.setAccessible(true);
        addUrl.invoke(system, plugins.toURI().toURL());
        System.out.println(Class.forName("ThreeLoaders$Late").getProtectionDomain().getCodeSource());
        System.out.println("and now: " + list.get(system));
    }
}
