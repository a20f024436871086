-- A service's contracts and one more, as the literal that broker.DeclareService takes for @Contracts.
CREATE OR ALTER FUNCTION broker._ContractList (@ServiceId int, @ExtraContractId int)
RETURNS nvarchar(max)
AS
BEGIN
    RETURN broker._QuoteString(
        (SELECT STRING_AGG(CAST(N'[' + REPLACE(Name, N']', N']]') + N']' AS nvarchar(max)), N', ') WITHIN GROUP (ORDER BY Name)
         FROM broker._Contracts WITH (NOLOCK)
         WHERE ContractId = @ExtraContractId OR ContractId IN (SELECT ContractId FROM broker._ServiceContracts WITH (NOLOCK) WHERE ServiceId = @ServiceId)));
END;
