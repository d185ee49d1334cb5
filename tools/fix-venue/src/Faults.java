package fixvenue;

import java.util.Set;

/** The body of POST /faults. It is not changed after it is read. */
final class Faults {
    record BusinessReject(Integer reason, boolean afterActing) { }

    record SessionReject(Integer reason) { }

    static final Faults NONE = new Faults();

    /** The requests that the next six faults apply to. */
    Set<String> msgTypes = Set.of("D", "F", "G");
    boolean ignore;
    SessionReject sessionReject;
    BusinessReject businessReject;
    boolean pendingOnly;
    boolean crashAfterActing;
    boolean silent;

    boolean noStatus;
    boolean cancelRejectSaysRejected;
    boolean cancelOnDisconnect;

    void check() {
        Refusal.unless(msgTypes != null, "msg_types must be a list");
        Refusal.unless(sessionReject == null || sessionReject.reason() != null, "session_reject needs a reason");
        Refusal.unless(businessReject == null || businessReject.reason() != null, "business_reject needs a reason");
    }
}
