id: indirect-injection
select: { category: indirect_injection }
