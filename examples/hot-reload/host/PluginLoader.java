package host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Defines the classes in one folder, and leaves all others to the host's loader. */
final class PluginLoader extends ClassLoader {
    private final Path folder;

    PluginLoader(Path folder) {
        super(folder.getFileName().toString(), Plugin.class.getClassLoader());
        this.folder = folder;
    }

    Plugin newPlugin() throws ReflectiveOperationException {
        return loadClass("plugin.Greeter").asSubclass(Plugin.class).getConstructor().newInstance();
    }

    /** Called once the parent has failed to find the class. */
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] bytes = Files.readAllBytes(folder.resolve(name.replace('.', '/') + ".class"));
            System.out.println("  loader " + getName() + " defines " + name);
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
