"""The public interface: it checks the input, and gives results the caller's form."""
