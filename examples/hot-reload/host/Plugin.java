package host;

/** The one type that the host and its plugins share, because only the host's loader defines it. */
public interface Plugin {
    String greet(String name);
}
