//! What a form can ask for.

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Act {
    Requery,
    Cancel,
    Assign,
    Comment,
    AttestFence,
    AttestRecord,
    AssignMany,
    RequeryMany,
    FenceMany,
    Adjust,
    Approve,
    Decline,
    Resolve,
    Halt,
    HaltAccount,
    Resume,
    AcceptRisk,
    WithdrawRisk,
    PutTenant,
    CreateKey,
    RevokeKey,
    SetPrice,
    SetNumbers,
    ResetSession,
}
