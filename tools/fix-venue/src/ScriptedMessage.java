package fixvenue;

import java.util.List;
import quickfix.DataDictionary;
import quickfix.DataDictionaryProvider;
import quickfix.InvalidMessage;
import quickfix.Message;
import quickfix.ValidationSettings;
import quickfix.field.ApplVerID;

/** The body of POST /send: a message as pairs of tag and value. */
record ScriptedMessage(String msgType, List<List<String>> fields) {
    private static final char SOH = '\u0001';

    /** The dictionary is used only to find header fields and groups, so the message need not be valid. */
    Message build(DataDictionaryProvider dictionaries, Version version) {
        Refusal.unless(msgType != null && fields != null, "msg_type and fields are required");
        DataDictionary transport = dictionaries.getSessionDataDictionary(version.beginString);
        DataDictionary application = version == Version.FIX50SP2
                ? dictionaries.getApplicationDataDictionary(new ApplVerID(ApplVerID.FIX50SP2)) : transport;

        // The length and checksum are worked out when it is sent.
        StringBuilder header = new StringBuilder("8=" + version.beginString + SOH + "9=0" + SOH);
        header.append("35=").append(msgType).append(SOH);
        StringBuilder body = new StringBuilder();
        for (List<String> field : fields) {
            Refusal.unless(field != null && field.size() == 2 && !field.contains(null), "a field is [tag, value]");
            int tag = Integer.parseInt(field.get(0));
            (transport.isHeaderField(tag) ? header : body).append(tag).append('=').append(field.get(1)).append(SOH);
        }

        ValidationSettings lenient = new ValidationSettings();
        lenient.setCheckUnorderedGroupFields(false);
        Message message = new Message();
        try {
            message.fromString(header.append(body) + "10=000" + SOH, transport, application, lenient, true, false);
        } catch (InvalidMessage e) {
            throw new Refusal(400, e.getMessage());
        }
        if (message.getException() != null) {
            throw new Refusal(400, message.getException().getMessage());
        }
        return message;
    }
}
