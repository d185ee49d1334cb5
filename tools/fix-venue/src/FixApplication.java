package fixvenue;

import java.util.Set;
import quickfix.ApplicationAdapter;
import quickfix.FieldNotFound;
import quickfix.Message;
import quickfix.RejectLogon;
import quickfix.Session;
import quickfix.SessionID;
import quickfix.UnsupportedMessageType;
import quickfix.field.BusinessRejectReason;
import quickfix.field.ClOrdID;
import quickfix.field.MsgType;
import quickfix.field.Password;
import quickfix.field.Username;

/** QuickFIX/J's callbacks: checks the logon, counts arrivals, and applies the faults to each request. */
final class FixApplication extends ApplicationAdapter {
    private static final Set<String> COUNTED =
            Set.of(MsgType.NEW_ORDER_SINGLE, MsgType.ORDER_CANCEL_REQUEST, MsgType.ORDER_CANCEL_REPLACE_REQUEST);

    private final Options options;
    private final State state;
    private final Outbox outbox;
    private final OrderEntry entry;
    private final Matching matching;
    private volatile Faults faults = Faults.NONE;

    FixApplication(Options options, State state, Outbox outbox, OrderEntry entry, Matching matching) {
        this.options = options;
        this.state = state;
        this.outbox = outbox;
        this.entry = entry;
        this.matching = matching;
    }

    void setFaults(Faults faults) {
        this.faults = faults;
    }

    @Override
    public void onCreate(SessionID id) {
        // A killed venue had no chance to reset on disconnecting.
        if (options.resetOnLogon()) {
            Session.lookupSession(id).reset();
        }
    }

    @Override
    public void fromAdmin(Message message, SessionID id) throws FieldNotFound, RejectLogon {
        if (options.username() != null && message.getHeader().getString(MsgType.FIELD).equals(MsgType.LOGON)
                && !(options.username().equals(message.getOptionalString(Username.FIELD).orElse(null))
                        && options.password().equals(message.getOptionalString(Password.FIELD).orElse(null)))) {
            throw new RejectLogon("wrong user name or password");
        }
    }

    @Override
    public void onLogout(SessionID id) {
        if (faults.cancelOnDisconnect) {
            outbox.transact(false, matching::cancelAll);
        }
    }

    @Override
    public void fromApp(Message request, SessionID id) throws FieldNotFound, UnsupportedMessageType {
        String type = request.getHeader().getString(MsgType.FIELD);
        if (!COUNTED.contains(type) && !type.equals(MsgType.ORDER_STATUS_REQUEST)) {
            throw new UnsupportedMessageType();
        }
        Faults all = faults;
        Faults applying = all.msgTypes.contains(type) ? all : Faults.NONE;
        outbox.transact(applying.silent, () -> {
            if (COUNTED.contains(type)) {
                state.countArrival(request.getString(ClOrdID.FIELD));
            }
            if (!applying.ignore) {
                answer(request, type, all, applying);
            }
        });
    }

    private void answer(Message request, String type, Faults all, Faults applying) throws FieldNotFound {
        if (applying.sessionReject != null) {
            outbox.queue(Reports.sessionReject(request, applying.sessionReject.reason()));
            return;
        }
        Faults.BusinessReject reject = applying.businessReject;
        if (reject == null || reject.afterActing()) {
            act(request, type, all, applying.pendingOnly);
        }
        if (applying.crashAfterActing) {
            state.commit();
            // QuickFIX/J advances the inbound number only once fromApp returns.
            Runtime.getRuntime().halt(1);
        }
        if (reject != null) {
            outbox.withhold();
            outbox.queue(Reports.businessReject(request, reject.reason()));
        }
    }

    private void act(Message request, String type, Faults all, boolean pendingOnly) throws FieldNotFound {
        if (type.equals(MsgType.NEW_ORDER_SINGLE)) {
            entry.newOrder(request, pendingOnly);
        } else if (!type.equals(MsgType.ORDER_STATUS_REQUEST)) {
            entry.cancelOrReplace(request, type.equals(MsgType.ORDER_CANCEL_REPLACE_REQUEST), pendingOnly,
                    all.cancelRejectSaysRejected);
        } else if (all.noStatus) {
            outbox.queue(Reports.businessReject(request, BusinessRejectReason.UNSUPPORTED_MESSAGE_TYPE));
        } else {
            entry.status(request);
        }
    }
}
