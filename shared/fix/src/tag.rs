//! The tags of the standard header, the trailer and the session-level messages.

pub const BEGIN_SEQ_NO: u32 = 7;
pub const BEGIN_STRING: u32 = 8;
pub const BODY_LENGTH: u32 = 9;
pub const CHECK_SUM: u32 = 10;
pub const END_SEQ_NO: u32 = 16;
pub const MSG_SEQ_NUM: u32 = 34;
pub const MSG_TYPE: u32 = 35;
pub const NEW_SEQ_NO: u32 = 36;
pub const POSS_DUP_FLAG: u32 = 43;
pub const REF_SEQ_NUM: u32 = 45;
pub const SENDER_COMP_ID: u32 = 49;
pub const SENDER_SUB_ID: u32 = 50;
pub const SENDING_TIME: u32 = 52;
pub const TARGET_COMP_ID: u32 = 56;
pub const TARGET_SUB_ID: u32 = 57;
pub const TEXT: u32 = 58;
pub const SECURE_DATA_LEN: u32 = 90;
pub const SECURE_DATA: u32 = 91;
pub const RAW_DATA_LENGTH: u32 = 95;
pub const RAW_DATA: u32 = 96;
pub const POSS_RESEND: u32 = 97;
pub const ENCRYPT_METHOD: u32 = 98;
pub const HEART_BT_INT: u32 = 108;
pub const TEST_REQ_ID: u32 = 112;
pub const ON_BEHALF_OF_COMP_ID: u32 = 115;
pub const ON_BEHALF_OF_SUB_ID: u32 = 116;
pub const ORIG_SENDING_TIME: u32 = 122;
pub const GAP_FILL_FLAG: u32 = 123;
pub const DELIVER_TO_COMP_ID: u32 = 128;
pub const DELIVER_TO_SUB_ID: u32 = 129;
pub const RESET_SEQ_NUM_FLAG: u32 = 141;
pub const SENDER_LOCATION_ID: u32 = 142;
pub const TARGET_LOCATION_ID: u32 = 143;
pub const ON_BEHALF_OF_LOCATION_ID: u32 = 144;
pub const DELIVER_TO_LOCATION_ID: u32 = 145;
pub const REF_TAG_ID: u32 = 371;
pub const REF_MSG_TYPE: u32 = 372;
pub const SESSION_REJECT_REASON: u32 = 373;
pub const USERNAME: u32 = 553;
pub const PASSWORD: u32 = 554;
pub const NEXT_EXPECTED_MSG_SEQ_NUM: u32 = 789;
pub const NEW_PASSWORD: u32 = 925;
pub const APPL_VER_ID: u32 = 1128;
pub const DEFAULT_APPL_VER_ID: u32 = 1137;
pub const ENCRYPTED_PASSWORD: u32 = 1402;
pub const ENCRYPTED_NEW_PASSWORD: u32 = 1404;
pub const SESSION_STATUS: u32 = 1409;

/// The session writes these itself, and ignores any value that a `Config` gives for them.
pub fn is_set_by_session(tag: u32) -> bool {
    is_in_every_message(tag)
        || matches!(tag, ENCRYPT_METHOD | HEART_BT_INT | RESET_SEQ_NUM_FLAG | DEFAULT_APPL_VER_ID)
}

/// Whether the standard header of any of the three versions has the tag.
pub fn is_header(tag: u32) -> bool {
    matches!(
        tag,
        8 | 9 | 34 | 35 | 43 | 49 | 50 | 52 | 56 | 57 | 90 | 91 | 97 | 115 | 116 | 122 | 128 | 129
            | 142..=145 | 212 | 213 | 347 | 369 | 370 | 627..=630 | 1128 | 1129 | 1156
    )
}

/// Whether the value is a credential, which must never be stored or shown.
pub fn is_secret(tag: u32) -> bool {
    matches!(
        tag,
        SECURE_DATA | RAW_DATA | PASSWORD | NEW_PASSWORD | ENCRYPTED_PASSWORD | ENCRYPTED_NEW_PASSWORD
    )
}

pub(crate) const IN_EVERY_MESSAGE: [u32; 8] = [
    BEGIN_STRING,
    BODY_LENGTH,
    MSG_TYPE,
    MSG_SEQ_NUM,
    SENDER_COMP_ID,
    SENDING_TIME,
    TARGET_COMP_ID,
    CHECK_SUM,
];

pub(crate) fn is_in_every_message(tag: u32) -> bool {
    IN_EVERY_MESSAGE.contains(&tag)
}

/// A data field may hold any byte, so the field before it gives its length. This is that field's tag.
pub(crate) fn length_tag_of(data_tag: u32) -> Option<u32> {
    match data_tag {
        89 => Some(93),
        91 | 96 | 213 | 349 | 351 | 353 | 355 | 357 | 359 | 361 | 363 | 365 | 446 | 619 | 622 | 1185
        | 1278 | 1281 | 1283 | 1398 | 1402 | 1404 | 1469 | 1665 => Some(data_tag - 1),
        _ => None,
    }
}
