package fixvenue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import quickfix.Application;
import quickfix.ConfigError;
import quickfix.FileStoreFactory;
import quickfix.Group;
import quickfix.Log;
import quickfix.Message;
import quickfix.MessageFactory;
import quickfix.Session;
import quickfix.SessionSettings;
import quickfix.SocketAcceptor;
import quickfix.field.ApplVerID;

/** Configures QuickFIX/J and opens the FIX port. */
final class FixAcceptor {
    private FixAcceptor() { }

    static Session start(Options options, Application application, Log log) throws ConfigError, IOException {
        SessionSettings settings = settings(options);
        new SocketAcceptor(application, new FileStoreFactory(settings), settings, id -> log, new PlainMessages())
                .start();
        return Session.lookupSession(options.version().sessionId());
    }

    private static SessionSettings settings(Options options) throws IOException {
        Version version = options.version();
        SessionSettings settings = new SessionSettings();
        BiConsumer<String, String> set = (key, value) -> settings.setString(version.sessionId(), key, value);
        set.accept("ConnectionType", "acceptor");
        set.accept("SocketAcceptAddress", "127.0.0.1");
        set.accept("SocketAcceptPort", String.valueOf(options.port()));
        set.accept("NonStopSession", "Y");
        set.accept("FileStorePath", options.data().resolve("store").toString());
        if (options.resetOnLogon()) {
            set.accept("ResetOnLogon", "Y");
            // QuickFIX/J refuses a Logon with too low a number before it resets for that Logon.
            set.accept("ResetOnDisconnect", "Y");
        }
        set.accept("UseDataDictionary", "Y");
        if (version == Version.FIX50SP2) {
            set.accept("DefaultApplVerID", ApplVerID.FIX50SP2);
            set.accept("TransportDataDictionary", "FIXT11.xml");
            set.accept("AppDataDictionary", version.dictionary);
        } else if (version == Version.FIX42 && options.username() != null) {
            set.accept("DataDictionary", fix42WithCredentials(options.data()).toString());
        } else {
            set.accept("DataDictionary", version.dictionary);
        }
        if (options.keystore() != null) {
            set.accept("SocketUseSSL", "Y");
            set.accept("KeyStoreType", "PKCS12");
            set.accept("SocketKeyStore", options.keystore());
            set.accept("SocketKeyStorePassword", options.keystorePassword());
        }
        return settings;
    }

    /** Username and Password came with 4.3, so validation would refuse a 4.2 Logon that has them. */
    private static Path fix42WithCredentials(Path directory) throws IOException {
        try (InputStream stock = FixAcceptor.class.getResourceAsStream("/" + Version.FIX42.dictionary)) {
            String extended = new String(stock.readAllBytes(), StandardCharsets.UTF_8)
                    .replaceFirst("<message [^>]*name=.Logon.[^>]*>",
                            "$0<field name='Username' required='N'/><field name='Password' required='N'/>")
                    .replace("<fields>", "<fields><field number='553' name='Username' type='STRING'/>"
                            + "<field number='554' name='Password' type='STRING'/>");
            return Files.writeString(directory.resolve("dictionary.xml"), extended);
        }
    }

    /** The default factory loads the generated classes of every version, which slows the start. */
    private static final class PlainMessages implements MessageFactory {
        @Override
        public Message create(String beginString, String msgType) {
            return Reports.message(msgType);
        }

        @Override
        public Group create(String beginString, String msgType, int countTag) {
            return null;
        }
    }
}
