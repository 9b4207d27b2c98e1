package sample;

import java.net.URL;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Serves one request, its own, and stops. */
@SpringBootApplication
@RestController
public class Application {
    @GetMapping("/")
    Map<String, Integer> answer() {
        return Map.of("answer", 42);
    }

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Application.class, "--server.address=127.0.0.1", "--server.port=0")) {
            var url = new URL("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));
            System.out.println(new String(url.openStream().readAllBytes()));
        }
    }
}
