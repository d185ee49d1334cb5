package fixvenue;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The command line. An option that was not given is null. */
record Options(Version version, int port, int controlPort, Path data, String keystore, String keystorePassword,
        String username, String password, BigDecimal feeRate, boolean resetOnLogon) {

    private static final Set<String> WITH_VALUE = Set.of("--version", "--port", "--control-port", "--data",
            "--keystore", "--keystore-password", "--username", "--password", "--fee-rate");

    static Options parse(String[] arguments) {
        Map<String, String> given = new HashMap<>();
        Iterator<String> rest = List.of(arguments).iterator();
        while (rest.hasNext()) {
            String name = rest.next();
            if (name.equals("--reset-on-logon")) {
                given.put(name, "");
            } else {
                Refusal.unless(WITH_VALUE.contains(name), "unknown option " + name);
                Refusal.unless(rest.hasNext(), name + " needs a value");
                given.put(name, rest.next());
            }
        }
        together(given, "--keystore", "--keystore-password");
        together(given, "--username", "--password");
        String keystore = given.get("--keystore");
        // QuickFIX/J would start without its key, and fail each handshake.
        Refusal.unless(keystore == null || Files.isReadable(Path.of(keystore)), "cannot read " + keystore);
        String feeRate = given.get("--fee-rate");
        Refusal.unless(feeRate == null || feeRate.matches("-?[0-9]+([.][0-9]+)?"), "--fee-rate must be a decimal");
        return new Options(Version.named(required(given, "--version")), port(given, "--port"),
                port(given, "--control-port"), Path.of(required(given, "--data")), keystore,
                given.get("--keystore-password"), given.get("--username"), given.get("--password"),
                feeRate == null ? null : new BigDecimal(feeRate), given.containsKey("--reset-on-logon"));
    }

    private static String required(Map<String, String> given, String name) {
        Refusal.unless(given.containsKey(name), name + " is required");
        return given.get(name);
    }

    private static int port(Map<String, String> given, String name) {
        String value = required(given, name);
        Refusal.unless(value.matches("[1-9][0-9]{0,4}") && Integer.parseInt(value) < 65536, name + " must be a port");
        return Integer.parseInt(value);
    }

    private static void together(Map<String, String> given, String first, String second) {
        Refusal.unless(given.containsKey(first) == given.containsKey(second), first + " goes with " + second);
    }
}
