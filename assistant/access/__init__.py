"""Who may use Countersign: the owner's token, sign-in codes and browser sessions."""
