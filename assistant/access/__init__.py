"""Who may use Countersign: the owner's token, named tokens, sign-in codes and browser sessions."""
