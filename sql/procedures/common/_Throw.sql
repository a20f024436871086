CREATE OR ALTER PROCEDURE broker._Throw
    @Number   int,
    @Template nvarchar(2000),
    @First    nvarchar(2000) = NULL,
    @Second   nvarchar(1000) = NULL,
    @Third    nvarchar(1000) = NULL
AS
BEGIN
    DECLARE @Message nvarchar(max) = broker._FormatString(@Template, @First, @Second, @Third);
    -- THROW reserves the percent sign, except on Babelfish.
    IF broker._IsBabelfish() = 0 SET @Message = REPLACE(@Message, N'%', N'%%');
    DECLARE @Text nvarchar(2048) = LEFT(@Message, 2040);
    THROW @Number, @Text, 1;
END;
