package sample;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.*;

import java.io.File;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TillTest {
    @ParameterizedTest
    @CsvSource({"100, 120", "0, 0"})
    void addsTax(int net, int total) {
        System.out.println("forked VM: " + System.getProperty("java.vm.name"));
        assertEquals(total, new Till().total(net));
    }

    @Test
    void mocksAFinalClass() {
        Till till = mock(Till.class);
        when(till.total(1)).thenReturn(7);
        assertEquals(7, till.total(1));
        verify(till).total(1);
    }

    @Test
    void mocksStaticMethods() {
        UUID zero = new UUID(0, 0);
        try (var till = mockStatic(Till.class); var uuid = mockStatic(UUID.class)) {
            till.when(Till::taxPercent).thenReturn(50);
            uuid.when(UUID::randomUUID).thenReturn(zero);
            assertEquals(150, new Till().total(100));
            assertEquals(zero, UUID.randomUUID());
        }
        assertEquals(120, new Till().total(100));
    }

    @Test
    void mocksConstructionAndSpies() {
        try (var tills = mockConstruction(Till.class)) {
            assertEquals(0, new Till().total(100));
        }
        File file = spy(new File("name"));
        doReturn(42L).when(file).length();
        assertEquals("name 42", file.getName() + " " + file.length());
    }
}
