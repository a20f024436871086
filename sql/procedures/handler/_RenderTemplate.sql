-- Fills the placeholders of a file in sql/templates. It makes one pass, so a value that itself contains a placeholder stays as it is.
CREATE OR ALTER PROCEDURE broker._RenderTemplate
    @Template         nvarchar(128),
    @Text             broker.LongText OUTPUT,
    @QueueId          int = NULL,
    @CallHandler      nvarchar(max) = NULL,
    @DeclareVariables nvarchar(max) = NULL,
    @Columns          nvarchar(max) = NULL,
    @Variables        nvarchar(max) = NULL,
    @AssignVariables  nvarchar(max) = NULL,
    @Values           nvarchar(max) = NULL -- Any other placeholders, as the members of a JSON object.
AS
BEGIN
    DECLARE @Remaining nvarchar(max) = broker._GetTemplate(@Template), @Placeholder nvarchar(128), @Value nvarchar(max), @EndIndex int;
    DECLARE @StartIndex int = CHARINDEX(N'{{', @Remaining);
    SET @Text = N'';
    WHILE @StartIndex > 0
    BEGIN
        SET @EndIndex = CHARINDEX(N'}}', @Remaining, @StartIndex);
        SET @Placeholder = SUBSTRING(@Remaining, @StartIndex + 2, @EndIndex - @StartIndex - 2);
        SET @Value = CASE @Placeholder
            WHEN N'QueueId' THEN CAST(@QueueId AS nvarchar(max))
            WHEN N'CallHandler' THEN @CallHandler
            WHEN N'DeclareVariables' THEN @DeclareVariables
            WHEN N'Columns' THEN @Columns
            WHEN N'Variables' THEN @Variables
            WHEN N'AssignVariables' THEN @AssignVariables
            ELSE broker._ReadJsonMember(@Values, @Placeholder) END;
        IF @Value IS NULL EXEC broker._Throw 51001, N'Placeholder {1} of template {2} has no value.', @Placeholder, @Template;
        SET @Text = @Text + LEFT(@Remaining, @StartIndex - 1) + @Value;
        SET @Remaining = SUBSTRING(@Remaining, @EndIndex + 2, 100000);
        SET @StartIndex = CHARINDEX(N'{{', @Remaining);
    END;
    SET @Text = @Text + @Remaining;
END;
